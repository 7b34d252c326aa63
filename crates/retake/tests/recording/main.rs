//! Recording through pauses, slow disks, damage and crashes.

mod controls;
mod copying;
mod crash;
mod damage;
mod disk;
mod extras;
mod game;
mod limits;
mod live;
mod records;
mod stalls;
mod transfer;
