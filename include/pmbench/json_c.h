/* json-c, with what version 0.13 lacks. There, a count stops at INT64_MAX. */
#ifndef PMBENCH_JSON_C_H
#define PMBENCH_JSON_C_H

#include "pmbench/base.h"

#include <json.h>

#if JSON_C_VERSION_NUM < 14 << 8
#define json_object_new_uint64(value) json_object_new_int64(PMB_MIN(value, (uint64_t)INT64_MAX))
#define json_object_get_uint64(object) ((uint64_t)PMB_MAX(json_object_get_int64(object), 0))
#define json_tokener_get_parse_end(tokener) ((size_t)(tokener)->char_offset)
#endif

#endif
