// Stands in for `libcuda` and `libnvrtc`, so that `Device::cuda()` runs on a machine with no GPU.
//
// A program must first compile with the real NVRTC, which is at REAL_NVRTC. Then COMPILER compiles the same text,
// with `device.h` in front of it, and the path of that library takes the place of the cubin.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <string>

namespace {

enum { SUCCESS = 0, NVRTC_COMPILATION_FAILED = 6, INVALID_IMAGE = 200, NOT_FOUND = 500, LAUNCH_FAILED = 719 };
enum { CAPABILITY_MAJOR = 75 };

struct Program {
    void* real;
    std::string source, library;
};

template <class... Arguments> int real(const char* name, Arguments... arguments) {
    static void* nvrtc = dlopen(REAL_NVRTC, RTLD_NOW | RTLD_DEEPBIND);
    if (!nvrtc) std::fprintf(stderr, "%s\n", dlerror()), std::abort();
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(nvrtc, name))(arguments...);
}

bool compile_for_cpu(Program& program) {
    char name[] = "/tmp/paladium-shim-XXXXXX";
    close(mkstemp(name));
    std::ofstream file(name);
    file << program.source << '\n';
    const std::string& source = program.source;
    const bool has_barriers = source.find("__syncthreads") != std::string::npos;
    for (size_t at = 0; (at = source.find("__global__", at)) != std::string::npos; at++) {
        size_t end = source.find('(', at);
        if (source.compare(end - 2, 2, "__") == 0) end = source.find('(', end + 1);  // That was `__launch_bounds__(`.
        const size_t start = source.rfind(' ', end) + 1;
        file << "SHIM_ENTRY(" << source.substr(start, end - start) << ", " << has_barriers << ")\n";
    }
    file.close();
    program.library = name + std::string(".so");
    const std::string command = COMPILER " -shared -x c++ " + std::string(name) + " -o " + program.library;
    const bool has_compiled = std::system(command.c_str()) == 0;
    unlink(name);
    return has_compiled;
}

void* current_context;

}  // namespace

extern "C" {

int nvrtcCreateProgram(Program** program, const char* source, const char* name, int count, void* headers, void* names) {
    *program = new Program{nullptr, source, ""};
    return real("nvrtcCreateProgram", &(*program)->real, source, name, count, headers, names);
}

int nvrtcCompileProgram(Program* program, int count, const char** options) {
    if (int error = real("nvrtcCompileProgram", program->real, count, options)) return error;
    return compile_for_cpu(*program) ? SUCCESS : NVRTC_COMPILATION_FAILED;
}

int nvrtcGetCUBINSize(Program* program, size_t* size) { return *size = program->library.size() + 1, SUCCESS; }
int nvrtcGetCUBIN(Program* program, char* cubin) { return std::strcpy(cubin, program->library.c_str()), SUCCESS; }
int nvrtcGetProgramLogSize(Program* program, size_t* size) { return real("nvrtcGetProgramLogSize", program->real, size); }
int nvrtcGetProgramLog(Program* program, char* log) { return real("nvrtcGetProgramLog", program->real, log); }

int nvrtcDestroyProgram(Program** program) {
    const int error = real("nvrtcDestroyProgram", &(*program)->real);
    delete *program;
    return error;
}

int cuInit(unsigned) { return SUCCESS; }
int cuGetErrorName(int, const char** name) { return *name = "an error of the shim", SUCCESS; }
int cuGetErrorString(int error, const char** text) { return cuGetErrorName(error, text); }
int cuDeviceGet(int* device, int) { return *device = 0, SUCCESS; }
int cuDeviceGetName(char* name, int size, int) { return std::snprintf(name, size, "a shim on the CPU"), SUCCESS; }
int cuDeviceGetAttribute(int* value, int attribute, int) { return *value = attribute == CAPABILITY_MAJOR ? 9 : 0, SUCCESS; }
int cuDevicePrimaryCtxRetain(void** context, int) { return *context = &current_context, SUCCESS; }
int cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }
int cuCtxGetCurrent(void** context) { return *context = &current_context, SUCCESS; }
int cuCtxSetCurrent(void*) { return SUCCESS; }
int cuStreamSynchronize(void*) { return SUCCESS; }

// New memory is not zero.
int cuMemAlloc_v2(void** memory, size_t size) { return *memory = std::memset(std::malloc(size), 0xa5, size), SUCCESS; }
int cuMemFree_v2(void* memory) { return std::free(memory), SUCCESS; }
int cuMemsetD8Async(void* memory, unsigned char byte, size_t size, void*) { return std::memset(memory, byte, size), SUCCESS; }
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t size, void*) { return std::memcpy(to, from, size), SUCCESS; }
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t size, void*) { return std::memcpy(to, from, size), SUCCESS; }

int cuModuleLoadData(void** module, const char* library) {
    *module = dlopen(library, RTLD_NOW);
    unlink(library);
    return *module ? SUCCESS : INVALID_IMAGE;
}

int cuModuleUnload(void*) { return SUCCESS; }

int cuModuleGetFunction(void** function, void* module, const char* name) {
    *function = dlsym(module, ("shim_" + std::string(name)).c_str());
    return *function ? SUCCESS : NOT_FOUND;
}

int cuLaunchKernel(bool (*function)(unsigned, unsigned, void**), unsigned blocks, unsigned, unsigned, unsigned width,
                   unsigned, unsigned, unsigned, void*, void** arguments, void**) {
    static std::mutex one_at_a_time;
    const std::lock_guard<std::mutex> turn(one_at_a_time);
    return function(blocks, width, arguments) ? SUCCESS : LAUNCH_FAILED;
}
}
