"""The C++ forms that need more than a call of an API: tensors, queues, printing and the host."""
