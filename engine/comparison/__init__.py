"""Which language model serves which doctor, measured on the workspace's truth files."""
