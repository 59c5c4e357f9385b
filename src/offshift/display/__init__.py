"""What every table and figure shares."""
