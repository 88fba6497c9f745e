// Measures the most heap memory that one call holds at once.
//
// These stand in for glibc's functions. While a call is measured, each block has its size in front
// of it, so the call must free all that it allocates, and nothing else.
#include <cstddef>
#include <cstring>

extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void __libc_free(void*);

static bool measuring;
static size_t live, peak;

void start_measuring() { measuring = true, live = peak = 0; }

size_t peak_bytes() { return measuring = false, peak; }

static size_t* resize(void* old, size_t size) {
  size_t* block = old ? (size_t*)old - 2 : nullptr;
  live += size - (block ? *block : 0);
  if (live > peak) peak = live;
  block = (size_t*)__libc_realloc(block, size + 2 * sizeof size);
  *block = size;
  return block + 2;
}

void* realloc(void* old, size_t size) { return measuring ? resize(old, size) : __libc_realloc(old, size); }

void* malloc(size_t size) { return measuring ? resize(nullptr, size) : __libc_malloc(size); }

void* calloc(size_t count, size_t size) {
  return measuring ? memset(resize(nullptr, count * size), 0, count * size) : __libc_calloc(count, size);
}

void free(void* old) { __libc_free(measuring && old ? resize(old, 0) - 2 : old); }
}
