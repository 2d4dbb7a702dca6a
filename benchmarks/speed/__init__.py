"""What the model costs on the host, beside other ways to try a kernel without a device."""
