"""The instruction record, byte-addressed memories, cores and the launch that runs them."""
