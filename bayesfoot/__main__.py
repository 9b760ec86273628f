import sys

from bayesfoot.cli import main

sys.exit(main())
