//! The frontend process: clang, LLVM's reader and glslang, at the service of a driver or the command.

use trefoil_quarantine::frontend::{self, Abilities, Request, encode};

pub fn serve() -> ! {
    let abilities = Abilities {
        clang: trefoil_clang::VERSION,
        llvm: cfg!(feature = "llvm"),
        glsl: cfg!(feature = "glsl"),
    };
    frontend::serve(abilities, warm_up, answer)
}

fn warm_up() {
    #[cfg(feature = "llvm")]
    trefoil_llvm::served::warm_up(trefoil_clang::run);
}

fn answer(request: Request) -> Vec<u8> {
    match request {
        Request::Clang(request) => encode(&trefoil_clang::run(request)),
        #[cfg(feature = "llvm")]
        Request::Llvm(request) => encode(&trefoil_llvm::served::answer(request)),
        #[cfg(feature = "glsl")]
        Request::Glsl(request) => encode(&trefoil_glsl::answer(request)),
        #[cfg(not(all(feature = "llvm", feature = "glsl")))]
        _ => unreachable!("the host asks only for what is among the abilities"),
    }
}
