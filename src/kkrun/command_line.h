// kkrun's arguments: those of lua5.4, and its own.
#ifndef KK_KKRUN_COMMAND_LINE_H
#define KK_KKRUN_COMMAND_LINE_H

#include <stdbool.h>
#include <stdio.h>

// -e, -l and -W take effect in the order in which they are given.
typedef struct {
  char letter;
  const char *text;
} kk_action;

typedef struct {
  int count;
  char **words;
  int script;           // its index in `words`, or 0
  bool script_is_stdin; // "-"
  bool interactive, version, ignore_environment, has_statement, info, help, profile;
  const char *space;
  int threads, device; // -1 when absent
  kk_action *actions;  // room for `count`
  int action_count;
} kk_command_line;

// Fills in the rest from `count`, `words` and `actions`. Prints what is wrong when it gives false.
bool kk_parse_command_line(kk_command_line *line);

void kk_print_usage(FILE *stream, const char *program);

#endif
