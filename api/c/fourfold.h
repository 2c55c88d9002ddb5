/* fourfold's operators and commands, on the caller's arrays. docs/c.md describes them.
 *
 * Arrays are dense and row-major. A device is CUDA's number for a GPU, or -1 for the host, and a
 * stream is a cudaStream_t. */
#ifndef FOURFOLD_H
#define FOURFOLD_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C */

typedef struct fourfold_table fourfold_table;
typedef struct fourfold_operator fourfold_operator;

/* What the calls return. */
enum { FOURFOLD_DONE = 0, FOURFOLD_FAILED = 1, FOURFOLD_BAD_INPUT = 2, FOURFOLD_NO_MEMORY = 3 };

enum { FOURFOLD_FORWARD = 0, FOURFOLD_ADJOINT = 1, FOURFOLD_NORMAL = 2 };

const char* fourfold_version(void);

/* Why this thread's last call failed. */
const char* fourfold_error(void);

/* A table holds settings by the names and in the texts of the command line. It only borrows arrays.
 * `type` is such as "float32". */
int fourfold_new(fourfold_table** table);
int fourfold_set_text(fourfold_table* table, const char* name, const char* value);
int fourfold_set_array(fourfold_table* table, const char* name, const void* data, const char* type,
                       int axes, const int64_t* shape, int device);

/* The pointers hold until the table changes or is freed. */
int fourfold_get_array(const fourfold_table* table, const char* name, void** data,
                       const char** type, int* axes, int64_t shape[8], int* device);

/* `kind` is such as "mri.Nufft". The operator copies what it needs of the settings. */
int fourfold_plan(const char* kind, const fourfold_table* settings, int device, void* stream,
                  fourfold_operator** planned);
int fourfold_shape(const fourfold_operator* planned, int of_range, int* axes, int64_t shape[8]);

/* out = add_to + scale A in, for `batch` items in a row. `add_to` may be null, or `out`. With
 * arrays on the GPU, it queues the work on the stream and returns. */
int fourfold_apply(fourfold_operator* planned, int what, int64_t batch, const void* in, float scale,
                   const void* add_to, void* out, void* stream);

/* `command` is such as "mri recon". The new table owns its results, by their datasets' names. */
int fourfold_run(const char* command, const fourfold_table* settings, int device, void* stream,
                 fourfold_table** result);

/* Takes a table, an operator or null. */
void fourfold_free(void* table_or_operator);

/* NOLINTEND(modernize-*,performance-enum-size) */

#ifdef __cplusplus
}
#endif

#endif
