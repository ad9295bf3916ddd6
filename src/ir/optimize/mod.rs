//! Makes the copy of a kernel that unwatched runs execute.
