#include "backends/cuda/image.h"

#include <elf.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
} fatbin_header;

typedef struct {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size;
} fatbin_entry;

static const uint32_t fatbin_magic = 0xba55ed50;

static bool fits(uint64_t offset, uint64_t bytes, size_t size) {
  return offset <= size && bytes <= size - offset;
}

// NVIDIA's own kinds of section describe memory that is not in the file, as NOBITS does.
static bool is_whole_cubin(const char *image, size_t size) {
  Elf64_Ehdr header;
  if (size < sizeof header)
    return false;
  memcpy(&header, image, sizeof header);
  if (header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shstrndx >= header.e_shnum ||
      !fits(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), size) ||
      !fits(header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, size))
    return false;
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section;
    memcpy(&section, image + header.e_shoff + i * sizeof section, sizeof section);
    const bool is_stored = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (!fits(section.sh_offset, is_stored ? section.sh_size : 0, size))
      return false;
  }
  return true;
}

static bool is_whole_fatbin(const char *image, size_t size) {
  fatbin_header header;
  if (size < sizeof header)
    return false;
  memcpy(&header, image, sizeof header);
  if (header.header_size < sizeof header || !fits(header.header_size, header.size, size))
    return false;
  const size_t end = header.header_size + header.size;
  for (size_t at = header.header_size; at < end;) {
    fatbin_entry entry;
    if (!fits(at, sizeof entry, end))
      return false;
    memcpy(&entry, image + at, sizeof entry);
    if (entry.header_size < sizeof entry || !fits(at + entry.header_size, entry.size, end))
      return false;
    at += entry.header_size + entry.size;
  }
  return true;
}

static const char *refuse(kk_status *status, const char *reason) {
  kk_fail(status, KK_INVALID, "%s", reason);
  return NULL;
}

const char *kk_cuda_image_check(const char *image, size_t size, kk_status *status) {
  if (size >= SELFMAG && memcmp(image, ELFMAG, SELFMAG) == 0) {
    const size_t machine = offsetof(Elf64_Ehdr, e_machine);
    if (size > machine + 1 && memcmp(image + machine, &(uint16_t){EM_CUDA}, 2) != 0)
      return refuse(status, "this is an object for the host, not a cubin (use nvcc -cubin)");
    return is_whole_cubin(image, size) ? image
                                       : refuse(status, "the cubin is cut short or damaged");
  }
  if (size >= sizeof fatbin_magic && memcmp(image, &fatbin_magic, sizeof fatbin_magic) == 0)
    return is_whole_fatbin(image, size) ? image
                                        : refuse(status, "the fatbin is cut short or damaged");
  if (strlen(image) + 1 >= size && strstr(image, ".version") && strstr(image, ".target"))
    return strncmp(image, "\xef\xbb\xbf", 3) == 0 ? image + 3 : image;
  if (strstr(image, "__global__") || strstr(image, "__device__"))
    return refuse(status, "this is CUDA C++, which kk.cuda.compile takes");
  return refuse(status, size ? "this is not a cubin, a fatbin, or PTX in ASCII or UTF-8"
                             : "the image is empty");
}
