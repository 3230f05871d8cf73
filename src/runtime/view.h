// A view: a dtype, a shape and strides over a buffer. This file makes views and describes them.
//
// A kk_view is a plain value. One that a function *creates* carries a reference to its buffer, for
// the caller to release; one that is *derived* from another (reshape.h) does not.
#ifndef KK_RUNTIME_VIEW_H
#define KK_RUNTIME_VIEW_H

#include "device/buffer.h"

typedef enum { KK_LAYOUT_RIGHT, KK_LAYOUT_LEFT, KK_LAYOUT_STRIDE } kk_layout;

typedef struct {
  kk_buffer *buffer;
  int64_t offset; // in bytes
  kk_space space;
  kk_dtype dtype;
  kk_layout preferred; // settles the layout when both fit, as at rank 1
  kk_shape shape;
  int64_t stride[KK_MAX_RANK];
} kk_view;

// What a new view is to be. The space is the call's.
typedef struct {
  kk_dtype dtype;
  kk_shape shape;
  kk_layout layout;
  const char *label;
} kk_view_plan;

bool kk_view_create(const kk_call *call, const kk_view_plan *plan, kk_view *view);
bool kk_view_create_uninitialized(const kk_call *call, const kk_view_plan *plan, kk_view *view);
bool kk_view_wrap(const kk_call *call, void *pointer, const kk_view_plan *plan, kk_view *view);
// Over a buffer, from `offset` bytes on. Fails if the view would not lie within it.
bool kk_view_over(const kk_call *call, kk_buffer *buffer, int64_t offset, const kk_view_plan *plan,
                  kk_view *view);

// Harmless on a zeroed or released view.
void kk_view_release(kk_view *view);

// The plan for a dense view with this one's dtype, shape and label, and its layout if that is left.
kk_view_plan kk_view_plan_like(const kk_view *view);

// Fails if a view of this shape could not be addressed.
bool kk_shape_check(const kk_shape *shape, kk_dtype dtype, kk_status *status);
bool kk_shape_equal(const kk_shape *a, const kk_shape *b);
kk_phrase kk_shape_phrase(const kk_shape *shape);

void kk_view_set_dense_strides(kk_view *view, kk_layout layout);
bool kk_view_is_dense(const kk_view *view, kk_layout layout);
kk_layout kk_view_layout(const kk_view *view);
size_t kk_view_bytes(const kk_view *view);
kk_array kk_view_array(const kk_view *view);

static inline char *kk_view_data(const kk_view *view) {
  return (char *)view->buffer->data + view->offset;
}

static inline bool kk_view_on_host(const kk_view *view) { return kk_is_on_host(view->space); }

// `what` names the view in the message.
static inline bool kk_view_check_writable(const kk_view *view, const char *what,
                                          kk_status *status) {
  return !view->buffer->read_only ||
         kk_fail(status, KK_INVALID, "%s is read-only: its memory was opened or lent so", what);
}

#endif
