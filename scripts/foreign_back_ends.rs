// Shared by the command and the drivers, which it keeps free of LLVM's back ends for other processors.
//
// llvm-sys names every back end in the object file that also starts the host's. The linker would take
// them all for that, and each start would run their constructors. Defined here, the names need no
// archive. Nothing calls them. llvm-sys has a feature to this end, but that would also take the back
// ends from any program that uses Trefoil's crates.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
std::arch::global_asm!(
    r"
    .irp back_end, AArch64, AMDGPU, ARM, AVR, BPF, Hexagon, Lanai, LoongArch, M68k, Mips, MSP430, NVPTX, PowerPC, RISCV, Sparc, SystemZ, VE, WebAssembly, XCore, Xtensa
    .irp part, Target, TargetInfo, TargetMC, AsmPrinter, AsmParser, Disassembler
    .globl LLVMInitialize\back_end\part
    .hidden LLVMInitialize\back_end\part
    LLVMInitialize\back_end\part:
    .endr
    .endr
    ret
    "
);
