// The child's end of the channel to the model. It runs each core as a fiber, only when asked to.
//
// A message to the model is two lengths, the definitions of new call sites, and then calls: each
// the number of its site and its arguments. The model answers every message with one command.
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "ascendkit/language.h"
#include "sanitizer_hooks.h"

int64_t block_idx, block_num;

namespace ascendkit {

uint64_t loopLimit;

namespace {

// `addresses.py` has the same layout. The low 32 bits of an on-core address are the device's own.
constexpr Word kGm = Word{1} << 44, kGmBytes = Word{1} << 38, kOnCore = kGm + kGmBytes;
constexpr Word kSlots = 256, kSpaces = 8, kSpaceBytes = 2 << 20;
constexpr Word kDeviceBytes = kGmBytes + (kSlots * kSpaces << 32);

constexpr size_t kBatchWords = 4096, kStackBytes = 8 << 20, kMostFrames = 64, kFibers = 1024;
constexpr int kModuleShift = 48, kModules = 3, kHost = 2;
constexpr Word kHandleTag = Word{0x7A5C} << 48;

enum Command : Word { RESUME, START, LIST_HANDLES };

[[noreturn]] void Fail(const char* what) {
    fprintf(stderr, "ascendkit: cannot %s: %s\n", what, strerror(errno));
    _exit(125);
}

struct Words {
    Word* data;
    size_t size, capacity;

    Word* Extend(size_t count) {
        if (size + count > capacity) {
            capacity = 2 * (size + count);
            data = static_cast<Word*>(realloc(data, capacity * sizeof(Word)));
            if (!data) Fail("allocate memory");
        }
        size += count;
        return data + size - count;
    }
    void Add(Word word) { *Extend(1) = word; }
    void Add(const Word* words, size_t count) {
        memcpy(Extend(count), words, count * sizeof(Word));
    }
    void AddBytes(const void* bytes, size_t count) {
        Add(count);
        if (!count) return;
        Word* words = Extend((count + 7) / 8);
        words[(count - 1) / 8] = 0;
        memcpy(words, bytes, count);
    }
};

// The program, or its build for one kind of core.
struct Module {
    Word base, end;
    char* globals;
    size_t globalBytes;
    char* fresh;
    int owner;  // The slot whose globals are in place, or -1.
};

struct Slot {
    char* globals[kHost];
    int64_t blockIdx, blockNum;
    uint64_t jumps;
    bool mapped, bareAddresses;
};

struct Fiber {
    ucontext_t context;
    char* stack;
    char* deepest;
    Words arguments;
    int slot, module;
    Thunk thunk;
    void* function;
};

int channel = -1, memoryFile;
Module modules[kModules];
Slot slots[kSlots];
Fiber* fibers[kFibers];
thread_local Fiber* running;
thread_local Words staged;
thread_local Word hostStackEnd;
ucontext_t scheduler;
pthread_mutex_t hostLock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
Words hostArguments, definitions, calls, command, siteTable;
size_t taken, sites;
volatile bool lapping;  // A loop's report is no call of the API.
volatile bool overdue;
Word handles, callsMade, patience;

Words& Arguments() { return running ? running->arguments : hostArguments; }

void Transfer(void* bytes, size_t size) {
    for (char* at = static_cast<char*>(bytes); size;) {
        ssize_t done = recv(channel, at, size, 0);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) _exit(125);  // The model has gone.
        at += done;
        size -= done;
    }
}

void Deliver() {
    static Words message;
    message.size = 0;
    message.Add(definitions.size);
    message.Add(calls.size);
    message.Add(definitions.data, definitions.size);
    message.Add(calls.data, calls.size);
    definitions.size = calls.size = 0;
    char* at = reinterpret_cast<char*>(message.data);
    for (size_t size = message.size * sizeof(Word); size;) {
        ssize_t done = send(channel, at, size, MSG_NOSIGNAL);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) _exit(125);
        at += done;
        size -= done;
    }
}

void Receive() {
    Word size;
    Transfer(&size, sizeof size);
    command.size = taken = 0;
    Transfer(command.Extend(size), size * sizeof(Word));
}

int Measure(dl_phdr_info* info, size_t, void* wanted) {
    Module& module = *static_cast<Module*>(wanted);
    if (module.base && module.base != info->dlpi_addr) return 0;
    module.base = info->dlpi_addr;
    Word start = 0, constantEnd = 0;
    for (int i = 0; i < info->dlpi_phnum; ++i) {
        const ElfW(Phdr) & segment = info->dlpi_phdr[i];
        Word low = module.base + segment.p_vaddr, high = low + segment.p_memsz;
        if (segment.p_type == PT_GNU_RELRO) constantEnd = high;
        if (segment.p_type == PT_LOAD) start = low, module.end = high;
    }
    // The last segment holds the variables, after what only the loader writes.
    if (start < constantEnd) start = constantEnd < module.end ? constantEnd : module.end;
    module.globals = reinterpret_cast<char*>(start);
    module.globalBytes = module.end - start;
    return 1;
}

Module& Load(int number) {
    Module& module = modules[number];
    if (module.end) return module;
    void* library = dlopen(getenv(number ? "ASCENDKIT_AIV" : "ASCENDKIT_AIC"), RTLD_NOW);
    link_map* map;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map)) {
        fprintf(stderr, "ascendkit: cannot load the kernels: %s\n", dlerror());
        _exit(125);
    }
    module.base = map->l_addr;
    dl_iterate_phdr(Measure, &module);
    module.fresh = static_cast<char*>(malloc(module.globalBytes));
    memcpy(module.fresh, module.globals, module.globalBytes);
    module.owner = -1;
    return module;
}

// An address as the model reads it: the number of its module, and its place there. Or else 0.
Word Located(Word address) {
    for (Word number = 0; number < kModules; ++number) {
        const Module& module = modules[number];
        if (address > module.base && address < module.end && (!running || number != kHost)) {
            return (number + 1) << kModuleShift | (address - module.base);
        }
    }
    return 0;
}

void* Resolved(Word located) {
    Word number = located >> kModuleShift, offset = located & ((Word{1} << kModuleShift) - 1);
    return reinterpret_cast<void*>(number ? Load(number - 1).base + offset : located);
}

void Enter(Fiber& fiber) {
    Slot& slot = slots[fiber.slot];
    Module& module = modules[fiber.module];
    if (module.owner != fiber.slot) {
        if (module.owner >= 0) {
            memcpy(slots[module.owner].globals[fiber.module], module.globals, module.globalBytes);
        }
        memcpy(module.globals, slot.globals[fiber.module], module.globalBytes);
        module.owner = fiber.slot;
    }
    block_idx = slot.blockIdx;
    block_num = slot.blockNum;
    running = &fiber;
    swapcontext(&scheduler, &fiber.context);
    running = nullptr;
}

void Yield() {
    running->deepest = static_cast<char*>(__builtin_frame_address(0));
    swapcontext(&running->context, &scheduler);
}

void RunFiber() {
    running->thunk(running->function);
    Call<bool>("end");
}

void Map(Word address, Word size, Word offset) {
    void* wanted = reinterpret_cast<void*>(address);
    int flags = MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap(wanted, size, PROT_READ | PROT_WRITE, flags, memoryFile, offset) != wanted) {
        Fail("map the device's memory");
    }
    madvise(wanted, size, MADV_DONTDUMP);
}

void ResetSlot(int number) {
    Slot& slot = slots[number];
    for (Word space = number * kSpaces; !slot.mapped && space < (number + 1) * kSpaces; ++space) {
        Map(kOnCore + (space << 32), kSpaceBytes, kGmBytes + space * kSpaceBytes);
    }
    for (int module = 0; module < kHost; ++module) {
        free(slot.globals[module]);
        if (modules[module].owner == number) modules[module].owner = -1;
    }
    slot = Slot{};
    slot.mapped = true;
}

void Crash(const char* what, int signal, Word address, Word instruction) {
    void* returns[kMostFrames];
    Word frames[kMostFrames + 1];
    size_t count = 0;
    // The model looks just before each address, which for a return address is the call.
    if (Word located = Located(instruction + 1)) frames[count++] = located;
    for (int i = 0, found = backtrace(returns, kMostFrames); i < found; ++i) {
        Word caller = reinterpret_cast<Word>(returns[i]);
        if (caller != instruction && Located(caller)) frames[count++] = Located(caller);
    }
    Call<bool>("crash", what, signal, address, Span<Word>{frames, count});
}

void OnExit(int status, void*) {
    if (running) Crash("exit", 0, status, 0);
}

void OnFault(int signal, siginfo_t* info, void* context) {
    Word instruction = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
    Crash("signal", signal, reinterpret_cast<Word>(info->si_addr), instruction);
    raise(signal);
}

// Comes after each second of this process's own CPU time.
void OnTick(int, siginfo_t*, void* context) {
    static Word seen, ticks;
    ticks = seen == callsMade ? ticks + 1 : 0;
    seen = callsMade;
    overdue = ticks >= patience;
    // In the middle of a lap the wire is busy, so the next lap makes the report.
    if (!overdue || !running || lapping) return;
    Crash("spin", 0, patience, static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
}

void Handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | flags;
    sigaction(signal, &action, nullptr);
}

void Watch(bool on) {
    static bool exitIsWatched;
    if (on && !exitIsWatched) exitIsWatched = !on_exit(OnExit, nullptr);
    if (on) Handle(SIGVTALRM, OnTick, SA_RESTART);
    itimerval timer = {{on, 0}, {on, 0}};
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

void Start(Fiber*& entry) {
    if (!entry) {
        entry = static_cast<Fiber*>(calloc(1, sizeof(Fiber)));
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
        void* stack = mmap(nullptr, 2 * kStackBytes, PROT_NONE, flags, -1, 0);
        if (stack == MAP_FAILED) Fail("allocate a core's stack");
        entry->stack = static_cast<char*>(stack) + kStackBytes;
        mprotect(entry->stack, kStackBytes, PROT_READ | PROT_WRITE);
    }
    Fiber& fiber = *entry;
    fiber.slot = Take();
    fiber.module = Take();
    fiber.arguments.size = 0;
    Module& module = Load(fiber.module);
    if (Take()) ResetSlot(fiber.slot);
    Slot& slot = slots[fiber.slot];
    if (!slot.globals[fiber.module]) {
        slot.globals[fiber.module] = static_cast<char*>(malloc(module.globalBytes));
        memcpy(slot.globals[fiber.module], module.fresh, module.globalBytes);
    }
    slot.blockIdx = Take();
    slot.blockNum = Take();
    loopLimit = Take();
    patience = Take();
    fiber.thunk = reinterpret_cast<Thunk>(Resolved(Take()));
    fiber.function = Resolved(Take());
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack, 0, kStackBytes};
    makecontext(&fiber.context, RunFiber, 0);
    fiber.context.uc_mcontext.gregs[REG_RBP] = 0;
}

void ListHandles(const char* start, const char* end) {
    for (Word word; start + sizeof word <= end; ++start) {
        memcpy(&word, start, sizeof word);
        if (word >> 48 == kHandleTag >> 48) calls.Add(word);
    }
}

void ListHandles(const Fiber& fiber) {
    ListHandles(fiber.deepest, fiber.stack + kStackBytes);
    for (int number = 0; number < kHost; ++number) {
        const Module& module = modules[number];
        char* globals =
            module.owner == fiber.slot ? module.globals : slots[fiber.slot].globals[number];
        if (globals) ListHandles(globals, globals + module.globalBytes);
    }
}

// Hands over the host's call, and runs cores until the model answers it.
void Serve() {
    fflush(nullptr);
    bool watching = false;
    for (;;) {
        Deliver();
        Receive();
        Word kind = Take(), number = Take();
        if (!number) break;
        if (!watching) Watch(watching = true);
        if (kind == START) Start(fibers[number]);
        if (kind == LIST_HANDLES) {
            ListHandles(*fibers[number]);
        } else {
            Enter(*fibers[number]);
        }
    }
    if (watching) Watch(false);
}

__attribute__((constructor(101))) void Connect() {
    const char* settings = getenv("ASCENDKIT_CHANNEL");
    int tied;
    if (!settings || sscanf(settings, "%d %d %d", &channel, &memoryFile, &tied) != 3) {
        fputs("This program runs on the model: start it with `ascendkit run`.\n", stderr);
        _exit(125);
    }
    if (tied) prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(channel, F_SETFD, FD_CLOEXEC);
    fcntl(memoryFile, F_SETFD, FD_CLOEXEC);
    Map(kGm, kGmBytes, 0);
    dl_iterate_phdr(Measure, &modules[kHost]);
    static char signalStack[1 << 16];
    stack_t stack = {signalStack, 0, sizeof signalStack};
    sigaltstack(&stack, nullptr);
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    for (int fault : faults) Handle(fault, OnFault, SA_RESETHAND | SA_NODEFER);
}

Word StackEnd() {
    if (running) return reinterpret_cast<Word>(running->stack) + kStackBytes;
    if (!hostStackEnd) {
        pthread_attr_t attributes;
        void* start;
        size_t size;
        pthread_getattr_np(pthread_self(), &attributes);
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
        hostStackEnd = reinterpret_cast<Word>(start) + size;
    }
    return hostStackEnd;
}

void Describe(const Shape& shape) {
    definitions.AddBytes(shape.name, strlen(shape.name));
    size_t count = 0;
    while (shape.parts && shape.parts[count]) ++count;
    definitions.Add(count);
    for (size_t i = 0; i < count; ++i) Describe(*shape.parts[i]);
}

// The entry of `siteTable` for a hash: that hash and its site's number, or two zeros.
Word* SiteEntry(Word hash) {
    size_t mask = siteTable.size / 2 - 1, at = hash >> 20 & mask;
    while (siteTable.data[2 * at] && siteTable.data[2 * at] != hash) at = (at + 1) & mask;
    return siteTable.data + 2 * at;
}

void GrowSiteTable() {
    Words old = siteTable;
    size_t size = old.size ? 2 * old.size : 1024;
    siteTable = {static_cast<Word*>(calloc(size, sizeof(Word))), size, size};
    for (size_t i = 0; i < old.size; i += 2) {
        if (old.data[i]) memcpy(SiteEntry(old.data[i]), old.data + i, 2 * sizeof(Word));
    }
    free(old.data);
}

// A site is a call together with the chain of calls that led to it.
Word SiteNumber(const char* key, const Shape* shape) {
    constexpr Word mixer = 0x9E3779B97F4A7C15;
    Word returns[kMostFrames], end = StackEnd();
    Word hash = (reinterpret_cast<Word>(key) * mixer + reinterpret_cast<Word>(shape)) * mixer;
    size_t count = 0;
    for (Word* frame = static_cast<Word*>(__builtin_frame_address(0)); count < kMostFrames;) {
        hash = (hash ^ hash >> 32 ^ (returns[count++] = frame[1])) * mixer;
        Word outer = frame[0];
        if (outer <= reinterpret_cast<Word>(frame) || outer > end - 2 * sizeof(Word)) break;
        frame = reinterpret_cast<Word*>(outer);
    }
    hash |= 1;
    if (4 * sites >= siteTable.size) GrowSiteTable();
    Word* entry = SiteEntry(hash);
    if (!entry[0]) {
        entry[0] = hash;
        entry[1] = sites++;
        definitions.AddBytes(key, strlen(key));
        Describe(*shape);
        definitions.Add(count);
        for (size_t i = 0; i < count; ++i) definitions.Add(Located(returns[i]));
    }
    return entry[1];
}

}  // namespace

void Access(const void* pointer, Word size, bool write) {
    Word address = reinterpret_cast<Word>(pointer);
    if (address - kGm < kDeviceBytes && running) Call<bool>("access", address, size, write);
}

size_t Begin() {
    if (!running) pthread_mutex_lock(&hostLock);
    return Arguments().size;
}

void End() {
    if (!running) pthread_mutex_unlock(&hostLock);
}

void Put(Word word) { Arguments().Add(word); }

void PutBytes(const void* bytes, size_t size) { Arguments().AddBytes(bytes, size); }

void Send(size_t begun, const char* key, const Shape* shape, bool wait) {
    Words& arguments = Arguments();
    calls.Add(SiteNumber(key, shape));
    calls.Add(arguments.data + begun, arguments.size - begun);
    arguments.size = begun;
    if (!lapping) ++callsMade, overdue = false;
    lapping = false;
    if (!running) {
        Serve();
    } else if (wait || calls.size >= kBatchWords) {
        Yield();
    }
}

Word Take() { return taken < command.size ? command.data[taken++] : 0; }

const char* TakeBytes(size_t& size) {
    size = Take();
    const Word* bytes = command.data + taken;
    taken += (size + 7) / 8;
    return reinterpret_cast<const char*>(bytes);
}

Word NewHandle() { return kHandleTag | ++handles; }

bool OnCore() { return running; }

void StageKernel(const char* kernel, Thunk thunk, const Argument* arguments, size_t count) {
    Word* stageFrame = *static_cast<Word**>(__builtin_frame_address(0));
    staged.size = 0;
    staged.AddBytes(kernel, strlen(kernel));
    staged.Add(Located(stageFrame[1]));
    staged.Add(reinterpret_cast<Word>(thunk));
    staged.Add(count);
    for (size_t i = 0; i < count; ++i) {
        staged.Add(arguments[i].pointer);
        staged.AddBytes(arguments[i].bytes, arguments[i].size);
    }
}

void Launch(uint32_t blocks, const void*, void* stream) {
    Span<int64_t> kernel{reinterpret_cast<int64_t*>(staged.data), staged.size};
    staged.size = 0;
    Call<void>("launch", kernel, blocks, reinterpret_cast<Word>(stream));
}

void Lap(uint64_t trips, bool mayPoll) {
    if (!running) return;
    if (overdue) Crash("spin", 0, patience, 0);
    lapping = true;
    if (trips > loopLimit) {
        Call<bool>("lap", trips, mayPoll);
    } else {
        Call<void>("lap", trips, mayPoll);
    }
}

void Jump() {
    if (running) Trip(slots[running->slot].jumps, true);
}

Word OnCoreAddress(int space, Word address) {
    if (!running || address >> 32) return address;
    if (!slots[running->slot].bareAddresses) Call<void>("bare_address");
    slots[running->slot].bareAddresses = true;
    return kOnCore + ((running->slot * kSpaces + space) << 32) + address;
}

}  // namespace ascendkit

// Under `ascendkit.load` there is no program, and the model starts every launch.
__attribute__((weak, visibility("default"))) int main() { ascendkit::Call<void>("serve"); }
