// OpenMP's functions. runtime/openmp.c defines them.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif
int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int omp_get_num_procs(void);
int omp_in_parallel(void);
void omp_set_num_threads(int count);
void omp_set_dynamic(int allowed);
double omp_get_wtime(void);
#ifdef __cplusplus
}
#endif
