/* The functions of Jansson that tenlode uses: result, name, parameters and arguments of each. */
#ifndef TENLODE_STORES_JANSSON_CALLS_H
#define TENLODE_STORES_JANSSON_CALLS_H

#include <jansson.h>

// clang-format off
#define JANSSON_CALLS(CALL) \
    CALL(json_t *, json_loadb, (const char *text, size_t size, size_t flags, json_error_t *error), \
         (text, size, flags, error)) \
    CALL(json_t *, json_array_get, (const json_t *array, size_t index), (array, index)) \
    CALL(size_t, json_array_size, (const json_t *array), (array)) \
    CALL(json_t *, json_object_get, (const json_t *object, const char *key), (object, key)) \
    CALL(void *, json_object_iter, (json_t *object), (object)) \
    CALL(const char *, json_object_iter_key, (void *iter), (iter)) \
    CALL(void *, json_object_iter_next, (json_t *object, void *iter), (object, iter)) \
    CALL(json_t *, json_object_iter_value, (void *iter), (iter)) \
    CALL(void *, json_object_key_to_iter, (const char *key), (key)) \
    CALL(double, json_real_value, (const json_t *real), (real)) \
    CALL(size_t, json_string_length, (const json_t *string), (string)) \
    CALL(const char *, json_string_value, (const json_t *string), (string))
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration
#define JANSSON_MEMBER(result, name, parameters, arguments) result(*name) parameters;

/* The `services` of the module. */
typedef struct jansson_calls {
    JANSSON_CALLS(JANSSON_MEMBER)
    void (*json_delete)(json_t *json);
} jansson_calls;

#endif
