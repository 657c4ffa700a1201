// An emulated NVRTC. It passes each program to the real one, if there is one, and then compiles it
// for the host. Both results are kept in FOLDER, under a hash of the program.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

namespace {

enum { SUCCESS = 0, COMPILATION = 6 };

struct Program {
    std::string source, log, image;
};

bool exists(const std::string &path) { return access(path.c_str(), F_OK) == 0; }

std::string contents(const std::string &path) { return (std::stringstream() << std::ifstream(path).rdbuf()).str(); }

// Only the log is kept.
bool make_cubin(Program &program, const std::string &path, int count, const char **options) {
    static void *real = dlopen("libnvrtc.so.13", RTLD_NOW) ?: dlopen("libnvrtc.so.12", RTLD_NOW);
    if (!real) {
        program.log = "PPL_REQUIRE_NVRTC is set, but there is no NVRTC on LD_LIBRARY_PATH";
        return !getenv("PPL_REQUIRE_NVRTC");
    }
    if (exists(path)) return program.log = contents(path), true;
    auto call = [](const char *name, auto... arguments) {
        return ((int (*)(decltype(arguments)...))dlsym(real, name))(arguments...);
    };
    void *handle = nullptr;
    size_t size = 0;
    call("nvrtcCreateProgram", &handle, program.source.c_str(), "model.cu", 0, nullptr, nullptr);
    bool compiled = call("nvrtcCompileProgram", handle, count, options) == SUCCESS;
    compiled = compiled && call("nvrtcGetCUBINSize", handle, &size) == SUCCESS && size > 0;
    call("nvrtcGetProgramLogSize", handle, &size);
    std::string log(size, 0);
    call("nvrtcGetProgramLog", handle, log.data());
    call("nvrtcDestroyProgram", &handle);
    program.log = log.c_str();
    if (compiled) std::ofstream(path) << program.log;
    return compiled;
}

// Adds an entry point for each kernel, which is declared as `__global__ void .. name(Arguments)`.
std::string for_host(const std::string &source) {
    std::string text = "#define KERNEL\n#include \"thread.h\"\n" + source + "\n";
    for (size_t at = 0; (at = source.find("__global__", at + 1)) != std::string::npos;) {
        size_t end = source.rfind('(', source.find('{', at));
        size_t start = source.find_last_of(" \n", end) + 1;
        std::string name = source.substr(start, end - start);
        text += "extern \"C\" void enter_" + name + "(const Running *now, void *arguments) { enter(" +
                name + ", now, arguments); }\n";
    }
    return text;
}

bool make_library(Program &program, const std::string &stem) {
    program.image = stem + ".so";
    if (exists(program.image)) return true;
    std::string aside = stem + "-" + std::to_string(getpid());
    std::ofstream(aside + ".cpp") << for_host(program.source);
    std::string command = "c++ -std=c++17 -O1 -w -ffp-contract=off -shared -fPIC '" + aside +
                          ".cpp' -o '" + aside + ".so' 2> '" + aside + ".log'";
    bool compiled = system(command.c_str()) == 0;
    if (!compiled) program.log = contents(aside + ".log");
    return compiled && rename((aside + ".so").c_str(), program.image.c_str()) == 0;
}

int give(char *buffer, const std::string &text) { return strcpy(buffer, text.c_str()), SUCCESS; }

}  // namespace

extern "C" {

int nvrtcVersion(int *major, int *minor) { return *major = 13, *minor = 0, SUCCESS; }
int nvrtcGetNumSupportedArchs(int *count) { return *count = 1, SUCCESS; }
int nvrtcGetSupportedArchs(int *architectures) { return *architectures = 90, SUCCESS; }

int nvrtcCreateProgram(Program **program, const char *source, const char *, int, void *, void *) {
    return *program = new Program{source}, SUCCESS;
}

int nvrtcCompileProgram(Program *program, int count, const char **options) {
    std::string request = program->source;
    for (int option = 0; option < count; option++) request += options[option];
    std::string stem = FOLDER "/" + std::to_string(std::hash<std::string>()(request));
    bool compiled = make_cubin(*program, stem + ".ptxas", count, options) && make_library(*program, stem);
    return compiled ? SUCCESS : COMPILATION;
}

int nvrtcGetProgramLogSize(Program *program, size_t *size) { return *size = program->log.size() + 1, SUCCESS; }
int nvrtcGetProgramLog(Program *program, char *log) { return give(log, program->log); }
int nvrtcGetCUBINSize(Program *program, size_t *size) { return *size = program->image.size() + 1, SUCCESS; }
int nvrtcGetCUBIN(Program *program, char *image) { return give(image, program->image); }
int nvrtcDestroyProgram(Program **program) { return delete *program, SUCCESS; }

}
