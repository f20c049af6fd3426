"""What the endpoint profile asks of its server."""
