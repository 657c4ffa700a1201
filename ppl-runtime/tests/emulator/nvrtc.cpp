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

bool make_cubin(Program &program, const std::string &path, int count, const char **options) {
    static void *real = dlopen("libnvrtc.so.13", RTLD_NOW) ?: dlopen("libnvrtc.so.12", RTLD_NOW);
    if (!real) {
        program.log = "PPL_REQUIRE_NVRTC is set, but there is no NVRTC on LD_LIBRARY_PATH";
        return !getenv("PPL_REQUIRE_NVRTC");
    }
    if (exists(path)) return true;
    auto call = [](const char *name, auto... arguments) {
        return ((int (*)(decltype(arguments)...))dlsym(real, name))(arguments...);
    };
    void *handle = nullptr;
    size_t size = 0;
    call("nvrtcCreateProgram", &handle, program.source.c_str(), "model.cu", 0, nullptr, nullptr);
    bool compiled = call("nvrtcCompileProgram", handle, count, options) == SUCCESS;
    call(compiled ? "nvrtcGetCUBINSize" : "nvrtcGetProgramLogSize", handle, &size);
    std::string output(size, 0);
    call(compiled ? "nvrtcGetCUBIN" : "nvrtcGetProgramLog", handle, output.data());
    call("nvrtcDestroyProgram", &handle);
    if (!compiled || output.compare(0, 4, "\177ELF") != 0) return program.log = output, false;
    std::ofstream(path) << output;
    return true;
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
    program.log = (std::stringstream() << std::ifstream(aside + ".log").rdbuf()).str();
    return compiled && rename((aside + ".so").c_str(), program.image.c_str()) == 0;
}

int give(char *buffer, const std::string &text) { return strcpy(buffer, text.c_str()), SUCCESS; }

}  // namespace

extern "C" {

int nvrtcCreateProgram(Program **program, const char *source, const char *, int, void *, void *) {
    return *program = new Program{source}, SUCCESS;
}

int nvrtcCompileProgram(Program *program, int count, const char **options) {
    std::string request = program->source;
    for (int option = 0; option < count; option++) request += options[option];
    std::string stem = FOLDER "/" + std::to_string(std::hash<std::string>()(request));
    bool compiled = make_cubin(*program, stem + ".cubin", count, options) && make_library(*program, stem);
    return compiled ? SUCCESS : COMPILATION;
}

int nvrtcGetProgramLogSize(Program *program, size_t *size) { return *size = program->log.size() + 1, SUCCESS; }
int nvrtcGetProgramLog(Program *program, char *log) { return give(log, program->log); }
int nvrtcGetCUBINSize(Program *program, size_t *size) { return *size = program->image.size() + 1, SUCCESS; }
int nvrtcGetCUBIN(Program *program, char *image) { return give(image, program->image); }
int nvrtcDestroyProgram(Program **program) { return delete *program, SUCCESS; }

}
