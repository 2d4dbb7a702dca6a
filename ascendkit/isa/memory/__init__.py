"""Tensors, and the pipes, pools and queues that give them memory."""
