//! The trefoil command.
