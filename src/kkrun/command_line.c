#include "kkrun/command_line.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

void kk_print_usage(FILE *stream, const char *program) {
  fprintf(
      stream,
      "usage: %s [options] [script [args]]\n"
      "Runs Lua 5.4, with require \"kokkos\" ready to use.\n"
      "\n"
      "  --space S    the default space: serial, openmp, cuda or opencl\n"
      "  --threads N  how many threads openmp has (default: the usable CPUs)\n"
      "  --device N   which GPU to use, from 0\n"
      "  --profile    at exit, show each kernel's time, calls and bytes copied\n"
      "  --info       show the spaces, and why any is unavailable\n"
      "  --help       show this text\n"
      "\n"
      "  -e code      run a string of Lua\n"
      "  -l name      require a module into the global of that name; -l g=name picks the global\n"
      "  -i           enter the prompt after the script\n"
      "  -v           show the version, as --version does\n"
      "  -E           ignore LUA_INIT, LUA_PATH and LUA_CPATH\n"
      "  -W           turn warnings on\n"
      "  --           end the options\n"
      "  -            end the options, and run standard input\n",
      program);
}

static bool complain(const kk_command_line *line, const char *format, const char *word) {
  fprintf(stderr, "%s: ", line->words[0]);
  fprintf(stderr, format, word);
  fputc('\n', stderr);
  kk_print_usage(stderr, line->words[0]);
  return false;
}

static bool read_count(const kk_command_line *line, const char *complaint, const char *text,
                       int *count) {
  char *end = NULL;
  const long value = strtol(text, &end, 10);
  if (end == text || *end || value < 0 || value > INT_MAX)
    return complain(line, complaint, text);
  *count = (int)value;
  return true;
}

// Matches "--name" and "--name=value".
static bool is_named(const char *word, const char *name) {
  return strcspn(word, "=") == strlen(name) && strncmp(word, name, strlen(name)) == 0;
}

// Each of these two moves `at` past a value that is a word of its own.
static bool parse_long_option(kk_command_line *line, int *at) {
  const char *word = line->words[*at], *equals = strchr(word, '=');
  bool *flag = strcmp(word, "--info") == 0      ? &line->info
               : strcmp(word, "--help") == 0    ? &line->help
               : strcmp(word, "--version") == 0 ? &line->version
               : strcmp(word, "--profile") == 0 ? &line->profile
                                                : NULL;
  if (flag) {
    *flag = true;
    return true;
  }
  if (!is_named(word, "--space") && !is_named(word, "--threads") && !is_named(word, "--device"))
    return complain(line, "unrecognized option '%s'", word);
  const char *value = equals ? equals + 1 : line->words[++*at];
  if (!value)
    return complain(line, "'%s' needs argument", word);
  if (is_named(word, "--threads"))
    return read_count(line, "--threads takes a whole number, not '%s'", value, &line->threads);
  if (is_named(word, "--device"))
    return read_count(line, "--device takes a GPU's id, not '%s'", value, &line->device);
  line->space = value;
  return true;
}

static bool parse_short_option(kk_command_line *line, int *at) {
  const char *word = line->words[*at], letter = word[1], *text = word + 2;
  if (letter == 'e' || letter == 'l') {
    if (!text[0]) {
      text = line->words[++*at];
      if (!text || text[0] == '-')
        return complain(line, "'%s' needs argument", word);
    }
  } else if (text[0] || !strchr("ivEWh", letter)) {
    return complain(line, "unrecognized option '%s'", word);
  }
  if (strchr("elW", letter))
    line->actions[line->action_count++] = (kk_action){letter, text};
  line->has_statement |= letter == 'e';
  line->interactive |= letter == 'i';
  line->version |= letter == 'i' || letter == 'v';
  line->ignore_environment |= letter == 'E';
  line->help |= letter == 'h';
  return true;
}

bool kk_parse_command_line(kk_command_line *line) {
  line->threads = line->device = -1;
  for (int at = 1; at < line->count; at++) {
    const char *word = line->words[at];
    if (word[0] != '-' || !word[1]) {
      line->script = at;
      line->script_is_stdin = word[0] == '-';
      break;
    }
    if (strcmp(word, "--") == 0) {
      line->script = at + 1 < line->count ? at + 1 : 0;
      break;
    }
    if (!(word[1] == '-' ? parse_long_option(line, &at) : parse_short_option(line, &at)))
      return false;
  }
  return true;
}
