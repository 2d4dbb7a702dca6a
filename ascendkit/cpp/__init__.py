"""The C++ front end: our headers, the build and its cache, the child process, and `load`."""
