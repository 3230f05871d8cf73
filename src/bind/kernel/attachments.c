#include "bind/kernel/attachments.h"

#include "bind/common/failure.h"
#include "bind/kernel/packing.h"
#include "device/device.h"

enum { WORDS_FOR_LINES = 1 + KK_MOST_LINES * KK_LINE_WORDS };

bool kk_has_room_for(const kk_capture *capture, ptrdiff_t slots_used, kk_status *status) {
  return slots_used + 1 + (ptrdiff_t)2 * capture->rank <= KK_MAX_SLOTS ||
         kk_fail(status, KK_INVALID,
                 "the kernel captures too much: the limit is %d numbers, and "
                 "a view counts as one and two for each dimension",
                 KK_MAX_SLOTS - 16);
}

void kk_draw_seed(lua_State *L, const kk_capture *capture, int captures, int i) {
  lua_pushvalue(L, captures + capture->parent - 1);
  lua_pushinteger(L, 0);
  lua_call(L, 1, 1);
  lua_replace(L, captures + i);
}

void kk_prepare_attachments(const kk_frame *frame, const kk_variant *variant, int captures,
                            kk_attachments *attachments) {
  lua_State *L = frame->L;
  *attachments = (kk_attachments){0};
  for (int i = 0; i < variant->capture_count; i++) {
    const kk_capture *capture = &variant->captures[i];
    if (capture->is_message) {
      lua_pushinteger(L, kk_ticket_for(frame, captures + i));
      lua_replace(L, captures + i);
    } else if (capture->source == KK_FOR_SEED) {
      kk_draw_seed(L, capture, captures, i);
    } else if (capture->source == KK_FOR_LINES) {
      attachments->lines = kk_push_scratch(L, WORDS_FOR_LINES * sizeof(kk_element));
      attachments->lines->integer = 0;
      lua_replace(L, captures + i);
    }
  }
}

static size_t bytes_of(lua_State *L, const kk_capture *capture, int index) {
  return sizeof(kk_element) * (capture->source == KK_FOR_LINES      ? WORDS_FOR_LINES
                               : capture->source == KK_FROM_PACKING ? kk_packed_at(L, index)->count
                                                                    : 0);
}

bool kk_attach(const kk_call *call, lua_State *L, const kk_variant *variant, int captures, int i,
               kk_attachments *attachments, kk_element *slot) {
  const bool is_lines = variant->captures[i].source == KK_FOR_LINES;
  kk_element *words = is_lines ? attachments->lines : kk_packed_at(L, captures + i)->words;
  slot->pointer = words;
  if (kk_is_on_host(call->space))
    return true;
  if (!attachments->memory) {
    size_t total = 0;
    for (int each = i; each < variant->capture_count; each++)
      total += bytes_of(L, &variant->captures[each], captures + each);
    attachments->used = 0;
    if (!(attachments->memory = kk_buffer_allocate(call, total, "kk.captured", NULL)))
      return false;
  }
  const size_t bytes = bytes_of(L, &variant->captures[i], captures + i),
               sent = is_lines ? sizeof *words : bytes;
  slot->pointer = (char *)attachments->memory->data + attachments->used;
  attachments->used += bytes;
  if (is_lines)
    attachments->lines_there = slot->pointer;
  return kk_device_of(call->space)->send ? KK_DEVICE(call, send, slot->pointer, words, sent)
                                         : KK_DEVICE(call, transfer, slot->pointer, words, sent);
}

static size_t bytes_printed(const kk_attachments *attachments) {
  return sizeof(kk_element) *
         (size_t)(1 + KK_LINE_WORDS * kk_clamp(attachments->lines->integer, 0, KK_MOST_LINES));
}

bool kk_detach(const kk_call *call, kk_attachments *attachments, bool has_run) {
  const void *there = attachments->lines_there;
  const bool succeeded =
      has_run &&
      (!there ||
       (KK_DEVICE(call, transfer, attachments->lines, there, sizeof(kk_element)) &&
        (attachments->lines->integer == 0 ||
         KK_DEVICE(call, transfer, attachments->lines, there, bytes_printed(attachments)))));
  kk_buffer_release(attachments->memory);
  attachments->memory = NULL;
  return succeeded;
}

void kk_print_lines(const kk_frame *frame, const kk_variant *variant,
                    const kk_attachments *attachments) {
  if (attachments->lines && attachments->lines->integer > 0) {
    kk_describe_record(frame, "print_lines", variant->id, attachments->lines,
                       bytes_printed(attachments));
    lua_pop(frame->L, 1);
  }
}
