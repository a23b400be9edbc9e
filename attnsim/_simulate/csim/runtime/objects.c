// Finds the object behind a pointer that has been through memory or through an integer.
#include <stdlib.h>

#include "runtime.h"

// A pointer this near to an object, and in no other, has strayed from it.
#define NEAR_BYTES (INT64_C(1) << 24)

static Owner *known;
static size_t count, capacity;

void attnsim_register(int32_t object, const char *base) {
    for (size_t i = 0; i < count; i++)
        if (known[i].base == base && known[i].object == object) return;
    if (count == capacity) known = realloc(known, (capacity = 2 * count + 16) * sizeof *known);
    if (!known) fault("memory", NOWHERE, 0);
    known[count++] = (Owner){object, base};
}

void forget_objects(const char *start, const char *stop) {
    for (size_t i = count; i-- > 0;)
        if (start <= known[i].base && known[i].base < stop) known[i] = known[--count];
}

Owner attnsim_owner(const char *pointer) {
    Owner nearest = {attnsim_no_object, NULL};
    int64_t least = NEAR_BYTES;
    for (size_t i = 0; i < count; i++) {
        int64_t offset = (uintptr_t)pointer - (uintptr_t)known[i].base;
        int64_t bytes = attnsim_objects[known[i].object].bytes;
        if (0 <= offset && offset < bytes) return known[i];
        int64_t distance = offset < 0 ? -offset : offset - bytes;
        if (distance < least) least = distance, nearest = known[i];
    }
    return nearest;
}
