//! What Trefoil's two engines share.
