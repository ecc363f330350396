"""The review loop: a workspace, a model that follows it, and the server in front of both."""
