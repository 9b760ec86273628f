"""Which files hold what, and which belong to one match. Events and tracking share this."""
