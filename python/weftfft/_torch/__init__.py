"""PyTorch's operators and their gradients. This is imported when a call first meets a traced tensor."""
