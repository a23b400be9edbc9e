// The kernel and its dataflow processes as coroutines, each on a stack that holds its locals.
// A process runs as soon as it is called and until it must wait, so that without feedback the
// order is the source's.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "runtime.h"

#define MOST_TASKS 4096

typedef struct Task {
    ucontext_t context;
    State state;
    const Queue *queue;
    Place place;
    struct Task *parent;
    int children;
    void (*body)(void **);
    // A copy of the arguments, the first `pointers` of which are addresses.
    void **arguments;
    int pointers;
    char *stack;
    size_t stack_bytes;
    uint64_t last_turn;
} Task;

static Task *tasks[MOST_TASKS], *current;
static int count;
static ucontext_t scheduler;

static void start(void) {
    current->body(current->arguments);
    current->state = DONE;
}

static void add_task(void (*body)(void **), const void *arguments, size_t bytes, int pointers,
                     size_t stack_bytes) {
    if (count == MOST_TASKS) fault("processes", NOWHERE, MOST_TASKS);
    Task *task = tasks[count++] = malloc(sizeof *task + bytes);
    if (!task) fault("memory", NOWHERE, 0);
    *task = (Task){.state = NEW, .parent = current, .body = body, .pointers = pointers};
    task->arguments = bytes ? memcpy(task + 1, arguments, bytes) : (void **)arguments;
    task->stack = allocate(task->stack_bytes = stack_bytes);
    getcontext(&task->context);
    task->context.uc_stack = (stack_t){.ss_sp = task->stack, .ss_size = stack_bytes};
    task->context.uc_link = &scheduler;
    makecontext(&task->context, start, 0);
    if (current) current->children++;
}

static void remove_task(int index) {
    Task *task = tasks[index];
    if (task->parent) task->parent->children--;
    forget_objects(task->stack, task->stack + task->stack_bytes);
    munmap(task->stack, task->stack_bytes + 1);
    free(task);
    memmove(&tasks[index], &tasks[index + 1], (--count - index) * sizeof *tasks);
}

static bool share_an_array(const Task *a, const Task *b) {
    for (int i = 0; i < a->pointers; i++) {
        Owner owner = attnsim_owner(a->arguments[i]);
        const Object *object = &attnsim_objects[owner.object];
        if (object->holds_streams || object->write_start == object->write_stop) continue;
        for (int j = 0; j < b->pointers; j++)
            if (attnsim_owner(b->arguments[j]).base == owner.base) return true;
    }
    return false;
}

// An array passes from one process to the next only once the first is done.
static bool must_follow_another(int index) {
    for (int i = 0; i < index; i++)
        if (tasks[i]->parent == tasks[index]->parent && share_an_array(tasks[i], tasks[index]))
            return true;
    return false;
}

static bool can_go_on(int index) {
    const Task *task = tasks[index];
    switch (task->state) {
        case NEW: return !must_follow_another(index);
        case READING:
        case POLLING: return has_data(task->queue);
        case WRITING: return has_room(task->queue);
        case JOINING: return task->children == 0;
        default: return true;
    }
}

static int choose(void) {
    for (int i = count; i-- > 0;)
        if (can_go_on(i)) return i;
    // Nothing is ready, so the one that has waited longest gives up a wait that was a courtesy.
    int best = -1;
    for (int i = 0; i < count; i++)
        if (tasks[i]->state != READING && tasks[i]->state != JOINING)
            if (best < 0 || tasks[i]->last_turn < tasks[best]->last_turn) best = i;
    for (int i = 0; best < 0; i++)
        if (tasks[i]->state == READING) fault("empty", tasks[i]->place, 0);
    return best;
}

void run_kernel(void **arguments) {
    current = NULL;
    add_task(attnsim_kernel, arguments, 0, 0, attnsim_stack_bytes);
    for (uint64_t turn = 1; count; turn++) {
        int index = choose();
        current = tasks[index];
        current->state = RUNNING, current->last_turn = turn;
        swapcontext(&scheduler, &current->context);
        if (current->state == DONE) remove_task(index);
    }
}

void wait_for(State state, const Queue *queue, Place place) {
    current->state = state, current->queue = queue, current->place = place;
    swapcontext(&current->context, &scheduler);
}

void attnsim_spawn(void (*body)(void **), const void *arguments, size_t bytes, int32_t pointers) {
    add_task(body, arguments, bytes, pointers, attnsim_process_stack_bytes);
    wait_for(RUNNING, NULL, NOWHERE);
}

void attnsim_join(void) {
    if (current->children) wait_for(JOINING, NULL, NOWHERE);
}
