// With the Ascend C API, `assert` also takes a format and its values.
#include_next <assert.h>

#if defined(ascendc_assert) && !defined(NDEBUG)
#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif
