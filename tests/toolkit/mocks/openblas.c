// An OpenBLAS whose products and solves compute nothing. The first element of each result is 1 if
// the call was safe, and otherwise 0. THREADING is what `openblas_get_parallel` returns.
int usleep(unsigned);

int openblas_get_parallel(void) { return THREADING; }

#if THREADING == 2
static __thread int threads = 8;
int omp_get_max_threads(void) { return threads; }
void omp_set_num_threads(int count) { threads = count; }
#else
static _Atomic int threads = THREADING == 0 ? 1 : 8;
void openblas_set_num_threads(int count) { threads = count; }
#endif
int openblas_get_num_threads(void) { return threads; }

static _Atomic int callers;

/// Without threads of its own it must be called by one at a time. With them, it must not use them.
static void answer(float* result) {
  const int is_alone = ++callers == 1;
  usleep(1000);
  --callers;
  *result = THREADING == 0 ? is_alone : threads == 1;
}

void cblas_cgemv() {}
void cblas_cgemm(int order, int read_a, int read_b, int m, int n, int k, void* alpha, void* a,
                 int a_pitch, void* b, int b_pitch, void* beta, float* c) {
  answer(c);
}
void sgesv_(int* n, int* columns, void* a, int* a_pitch, int* pivots, float* b) { answer(b); }
