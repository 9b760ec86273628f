"""What a coach is told about the next opponent."""
