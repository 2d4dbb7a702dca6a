// Follows every source, to leave in the preprocessed text what the source has defined.
#ifdef ASCENDC_CUBE_ONLY
struct ascendkit_cube_only;
#endif
