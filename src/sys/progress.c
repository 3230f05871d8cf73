#include "sys/progress.h"

#include "sys/profile.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define WIPE "\r\033[K"

static const double quiet_seconds = 0.5, seconds_between_lines = 0.1;

static bool enabled;
static double started;
static _Atomic double next_line;
static atomic_bool shown;

void kk_progress_enable(void) { enabled = isatty(STDERR_FILENO); }
bool kk_progress_is_enabled(void) { return enabled; }

void kk_progress_begin(void) {
  if (!enabled)
    return;
  started = kk_now();
  next_line = started + quiet_seconds;
}

void kk_progress_show(const char *name, double fraction) {
  const double now = kk_now();
  double due = next_line;
  if (now < due || !atomic_compare_exchange_strong(&next_line, &due, now + seconds_between_lines))
    return;
  shown = true;
  fprintf(stderr, WIPE "%s: %.0f%%, %.1f s", name, 100 * fraction, now - started);
}

void kk_progress_end(void) {
  if (enabled && atomic_exchange(&shown, false))
    fputs(WIPE, stderr);
}
