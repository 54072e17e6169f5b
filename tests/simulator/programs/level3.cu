#include "../../../kernels/level3_tables.cu"
