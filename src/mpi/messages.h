// Views from one rank to another. A header goes first, so that a mismatch is seen before any
// element is written.
#ifndef KK_MPI_MESSAGES_H
#define KK_MPI_MESSAGES_H

#include "mpi/job.h"
#include "runtime/view.h"

// MPI counts in ints.
enum { KK_MPI_PIECE_BYTES = 64 << 20 };

// Either view may be NULL, and its rank is then ignored.
bool kk_mpi_exchange(const kk_call *call, const kk_view *out, int to, const kk_view *into,
                     int from);

// Plain bytes of sizes that both sides know, apart from users' messages. Either size may be 0.
bool kk_mpi_exchange_bytes(const void *out, size_t out_bytes, int to, void *in, size_t in_bytes,
                           int from, kk_status *status);

// Creates `staged`, which is row-major and on the host: the view's own memory if that is so.
bool kk_mpi_stage(const kk_call *call, const kk_view *view, bool with_contents, kk_view *staged);
bool kk_mpi_unstage(const kk_call *call, const kk_view *view, const kk_view *staged);

// Whether elements mean the same in both: the shapes agree but for extents of 1, or one is a list.
bool kk_mpi_shapes_match(const kk_shape *a, const kk_shape *b);

// At exit. The first tells every rank that nothing more will come. The second keeps those that
// still send from waiting for ever. The third, once all have ended, takes what is left.
void kk_mpi_say_farewell(void);
void kk_mpi_discard_or_nap(void);
void kk_mpi_drain(void);

#endif
