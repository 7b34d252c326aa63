//! Recording through pauses, slow disks, damage and crashes.

mod controls;
mod copying;
mod crash;
mod damage;
mod disk;
mod extras;
mod files;
mod game;
mod limits;
mod live;
mod losses;
mod records;
mod stalls;
mod stream;
