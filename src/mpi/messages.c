#include "mpi/messages.h"

#include "runtime/copy.h"

#include <stdlib.h>
#include <time.h>

// The host's own messages share the communicator: a private one needs every rank to take part.
enum { MESSAGE_TAG = 32765, COLLECTIVE_TAG };
// Farewells go from every rank to every other, which is too many beyond this.
enum { MOST_RANKS_FOR_FAREWELLS = 256 };

typedef struct {
  kk_dtype dtype; // KK_DTYPE_COUNT in a farewell
  kk_shape shape;
} header;

static bool has_ended[MOST_RANKS_FOR_FAREWELLS];
static kk_mpi_request farewells[MOST_RANKS_FOR_FAREWELLS];

static int piece_at(size_t done, size_t bytes) {
  return bytes - done < KK_MPI_PIECE_BYTES ? (int)(bytes - done) : KK_MPI_PIECE_BYTES;
}

// Sends are posted before anything is received, so that two ranks can swap.
typedef struct {
  kk_mpi_request first[2], *requests;
  size_t count;
} sending;

static bool post(const header *about, const char *data, size_t bytes, int to, int tag,
                 sending *sent, kk_status *status) {
  sent->requests = bytes <= KK_MPI_PIECE_BYTES
                       ? sent->first
                       : calloc(bytes / KK_MPI_PIECE_BYTES + 2, sizeof *sent->requests);
  if (!sent->requests)
    return kk_fail(status, KK_FAILED, "out of memory");
  int error = about ? kk_mpi.shim->post(about, sizeof *about, to, tag, sent->requests) : 0;
  sent->count = about && !error;
  for (size_t done = 0; done < bytes && !error; done += KK_MPI_PIECE_BYTES, sent->count += !error)
    error = kk_mpi.shim->post(data + done, piece_at(done, bytes), to, tag,
                              &sent->requests[sent->count]);
  return kk_mpi_check(error, status);
}

static bool complete(sending *sent, bool succeeded, kk_status *status) {
  for (size_t i = 0; i < sent->count; i++) {
    const int error = kk_mpi.shim->wait(&sent->requests[i]);
    succeeded = succeeded && kk_mpi_check(error, status);
  }
  if (sent->requests != sent->first)
    free(sent->requests);
  return succeeded;
}

// Without `data`, it throws the bytes away.
static bool receive(char *data, size_t bytes, int from, int tag, kk_status *status) {
  char *bin = data || bytes == 0 ? NULL : malloc((size_t)piece_at(0, bytes));
  int error = 0;
  if (!data && !bin && bytes > 0)
    return kk_fail(status, KK_FAILED, "out of memory");
  for (size_t done = 0; done < bytes && !error; done += KK_MPI_PIECE_BYTES)
    error = kk_mpi.shim->receive(data ? data + done : bin, piece_at(done, bytes), from, tag);
  free(bin);
  return kk_mpi_check(error, status);
}

bool kk_mpi_exchange_bytes(const void *out, size_t out_bytes, int to, void *in, size_t in_bytes,
                           int from, kk_status *status) {
  sending sent = {0};
  return complete(&sent,
                  post(NULL, out, out_bytes, to, COLLECTIVE_TAG, &sent, status) &&
                      receive(in, in_bytes, from, COLLECTIVE_TAG, status),
                  status);
}

static kk_shape without_ones(const kk_shape *shape) {
  kk_shape kept = {0};
  for (int d = 0; d < shape->rank; d++)
    if (shape->extent[d] != 1)
      kept.extent[kept.rank++] = shape->extent[d];
  return kept;
}

bool kk_mpi_shapes_match(const kk_shape *a, const kk_shape *b) {
  const kk_shape first = without_ones(a), second = without_ones(b);
  return kk_shape_size(a) == kk_shape_size(b) &&
         (a->rank == 1 || b->rank == 1 || kk_shape_equal(&first, &second));
}

static bool check_match(const header *sent, const kk_view *into, int from, kk_status *status) {
  return (sent->dtype == into->dtype && kk_mpi_shapes_match(&sent->shape, &into->shape)) ||
         kk_fail(status, KK_INVALID, "rank %d sent %s %s, and the view for it is %s %s", from,
                 kk_dtype_names[sent->dtype], kk_shape_phrase(&sent->shape).text,
                 kk_dtype_names[into->dtype], kk_shape_phrase(&into->shape).text);
}

// Without `into`, it throws the message away.
static bool receive_view(const kk_view *into, int from, kk_status *status) {
  header about = {KK_DTYPE_COUNT, {0}};
  const bool is_tracked = from < MOST_RANKS_FOR_FAREWELLS;
  if (!(is_tracked && has_ended[from]) &&
      !receive((char *)&about, sizeof about, from, MESSAGE_TAG, status))
    return false;
  if (about.dtype == KK_DTYPE_COUNT) {
    has_ended[from % MOST_RANKS_FOR_FAREWELLS] = true;
    return kk_fail(status, KK_FAILED, "rank %d has ended without sending", from);
  }
  const bool fits = into && check_match(&about, into, from, status);
  const size_t bytes = (size_t)(kk_shape_size(&about.shape) * kk_dtype_size(about.dtype));
  return receive(fits ? kk_view_data(into) : NULL, bytes, from, MESSAGE_TAG, status) &&
         (fits || !into);
}

bool kk_mpi_stage(const kk_call *call, const kk_view *view, bool with_contents, kk_view *staged) {
  const kk_call on_host = kk_call_on(call, kk_host_space_for(view->space));
  if (with_contents || (kk_view_on_host(view) && kk_view_is_dense(view, KK_LAYOUT_RIGHT)))
    return kk_view_dense(&on_host, view, KK_LAYOUT_RIGHT, staged);
  return kk_view_create_uninitialized(
      &on_host, &(kk_view_plan){view->dtype, view->shape, KK_LAYOUT_RIGHT, "kk.mpi.staging"},
      staged);
}

// The message is gone by now, so running out of memory must not lead to a second try.
bool kk_mpi_unstage(const kk_call *call, const kk_view *view, const kk_view *staged) {
  if (staged->buffer == view->buffer || kk_view_copy(call, view, staged))
    return true;
  call->status->code = call->status->code == KK_NO_MEMORY ? KK_FAILED : call->status->code;
  return false;
}

static bool goes_directly(const kk_view *view) {
  return view->space == kk_mpi.direct_space && kk_view_is_dense(view, KK_LAYOUT_RIGHT);
}

static bool prepare(const kk_call *call, const kk_view *view, bool is_sent, kk_view *ready) {
  const kk_call there = kk_call_on(call, view->space);
  return goes_directly(view) ? kk_view_dense(&there, view, KK_LAYOUT_RIGHT, ready)
                             : kk_mpi_stage(call, view, is_sent, ready);
}

static bool swap(const kk_view *out, int to, const kk_view *into, int from, kk_status *status) {
  const header about = {out->dtype, out->shape};
  sending sent = {0};
  return complete(&sent,
                  (!out->buffer || post(&about, kk_view_data(out), kk_view_bytes(out), to,
                                        MESSAGE_TAG, &sent, status)) &&
                      (!into->buffer || receive_view(into, from, status)),
                  status);
}

static bool send_to_self(const kk_call *call, const kk_view *out, const kk_view *into) {
  kk_view staged = {0};
  bool copied = check_match(&(header){out->dtype, out->shape}, into, kk_mpi.rank, call->status) &&
                kk_mpi_stage(call, out, true, &staged);
  staged.shape = into->shape;
  kk_view_set_dense_strides(&staged, KK_LAYOUT_RIGHT);
  copied = copied && kk_view_copy(call, into, &staged);
  kk_view_release(&staged);
  return copied;
}

bool kk_mpi_exchange(const kk_call *call, const kk_view *out, int to, const kk_view *into,
                     int from) {
  const bool to_self = out && to == kk_mpi.rank, from_self = into && from == kk_mpi.rank;
  if (into && !kk_view_check_writable(into, "the view to receive into", call->status))
    return false;
  if (to_self != from_self)
    return kk_fail(
        call->status, KK_INVALID,
        "rank %d is this one, which can only reach itself with both halves of one sendrecv",
        kk_mpi.rank);
  if (to_self)
    return send_to_self(call, out, into);
  const kk_call on_host = kk_call_on(call, KK_OPENMP);
  kk_view leaving = {0}, landing = {0};
  bool done = (!out || (into && kk_views_may_overlap(out, into)
                            ? kk_view_clone(&on_host, out, KK_LAYOUT_RIGHT, &leaving)
                            : prepare(call, out, true, &leaving))) &&
              (!into || prepare(call, into, false, &landing));
  done = done && swap(&leaving, to, &landing, from, call->status) &&
         (!into || kk_mpi_unstage(call, into, &landing));
  kk_view_release(&leaving);
  kk_view_release(&landing);
  return done;
}

void kk_mpi_say_farewell(void) {
  static const header farewell = {KK_DTYPE_COUNT, {0}};
  for (int rank = 0; rank < kk_mpi.size && kk_mpi.size <= MOST_RANKS_FOR_FAREWELLS; rank++)
    kk_mpi.shim->post(&farewell, sizeof farewell, rank, MESSAGE_TAG, &farewells[rank]);
}

void kk_mpi_discard_or_nap(void) {
  kk_status ignored;
  int from = -1;
  if (kk_mpi.shim->probe(MESSAGE_TAG, &from) == 0 && from >= 0)
    receive_view(NULL, from, &ignored);
  else
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

void kk_mpi_drain(void) {
  kk_status ignored;
  const int count = kk_mpi.size <= MOST_RANKS_FOR_FAREWELLS ? kk_mpi.size : 0;
  for (int rank = 0; rank < count; rank++)
    while (receive_view(NULL, rank, &ignored))
      continue;
  for (int rank = 0; rank < count; rank++)
    kk_mpi.shim->wait(&farewells[rank]);
}
