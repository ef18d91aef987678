// Runs `clang -cc1` inside this process. Output and diagnostics go to the standard streams.

#include <clang/Basic/DiagnosticOptions.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <clang/Frontend/Utils.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/VirtualFileSystem.h>

extern "C" {
void LLVMInitializeSPIRVTargetInfo();
void LLVMInitializeSPIRVTarget();
void LLVMInitializeSPIRVTargetMC();
void LLVMInitializeSPIRVAsmPrinter();
}

namespace {

// As `File` in linked.rs. A zero follows the `size` bytes of the contents.
struct File {
    const char *name;
    const char *contents;
    size_t size;
};

// Any header can call itself a system header, so those count too.
struct AllIncludes : clang::DependencyCollector {
    bool needSystemDependencies() override { return true; }
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> over_the_disk(llvm::ArrayRef<File> files) {
    auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    for (const File &file : files) {
        llvm::StringRef contents(file.contents, file.size);
        memory->addFile(file.name, 0, llvm::MemoryBuffer::getMemBuffer(contents, file.name));
    }
    auto both = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
    both->pushOverlay(memory);
    return both;
}

// LLVM's options are global and can be set once, so a process may only get here once.
void prepare_spirv_back_end(const std::vector<std::string> &options) {
    LLVMInitializeSPIRVTargetInfo();
    LLVMInitializeSPIRVTarget();
    LLVMInitializeSPIRVTargetMC();
    LLVMInitializeSPIRVAsmPrinter();
    std::vector<const char *> words = {"clang"};
    for (const std::string &option : options) words.push_back(option.c_str());
    llvm::cl::ParseCommandLineOptions(words.size(), words.data());
}

std::unique_ptr<clang::FrontendAction> action_for(const clang::FrontendOptions &options) {
    switch (options.ProgramAction) {
    case clang::frontend::EmitLLVM:
        return std::make_unique<clang::EmitLLVMAction>();
    case clang::frontend::EmitObj:
        prepare_spirv_back_end(options.LLVMArgs);
        return std::make_unique<clang::EmitObjAction>();
    case clang::frontend::PrintPreprocessedInput:
        return std::make_unique<clang::PrintPreprocessedAction>();
    default:
        return std::make_unique<clang::EmitBCAction>();
    }
}

} // namespace

// Says whether there was no error, and calls `note_file` for each file that was read.
extern "C" bool trefoil_run_clang(const char *const *arguments, size_t argument_count,
                                  const File *files, size_t file_count, void *context,
                                  void (*note_file)(void *context, const char *name)) {
    // The arguments say how to print diagnostics, so those about the arguments have to wait.
    clang::DiagnosticOptions plain;
    clang::TextDiagnosticBuffer early;
    clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), plain, &early, false);
    auto invocation = std::make_shared<clang::CompilerInvocation>();
    bool is_understood =
        clang::CompilerInvocation::CreateFromArgs(*invocation, {arguments, argument_count}, engine);

    clang::CompilerInstance clang(std::move(invocation));
    clang.createVirtualFileSystem(over_the_disk({files, file_count}));
    clang.createDiagnostics();
    early.FlushDiagnostics(clang.getDiagnostics());
    if (!is_understood) return false;

    auto includes = std::make_shared<AllIncludes>();
    clang.addDependencyCollector(includes);
    bool has_succeeded = clang.ExecuteAction(*action_for(clang.getFrontendOpts()));
    for (const std::string &name : includes->getDependencies()) note_file(context, name.c_str());
    return has_succeeded;
}
