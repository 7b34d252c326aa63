using System;
using Retake.Interop;
using static Retake.Interop.Native;

namespace Retake
{
    /// <summary>The last stretch of a recording in memory, for kill cams. Any thread may use it.</summary>
    public sealed class Ring : IDisposable
    {
        /// <summary>Keeps at least so many seconds, unless they take more bytes, which must hold a few copies of the world.</summary>
        public Ring(double duration, int bytes = 16 << 20)
        {
            Check(retake_ring_new(duration, checked((nuint)bytes), out IntPtr ring));
            Handle = new RingHandle(ring);
        }

        internal RingHandle Handle { get; }

        /// <summary>Set by the scene recorder that feeds it.</summary>
        internal Action RecordOpenTick { get; set; }

        /// <summary>Asks for a copy that ends with the tick just recorded, and does not wait for it.</summary>
        /// <remarks>If a scene recorder feeds it, a call on the game's thread first records what has happened since.</remarks>
        public Snapshot Snapshot()
        {
            RecordOpenTick?.Invoke();
            Check(retake_ring_snapshot(Handle, out IntPtr snapshot));
            return new Snapshot(snapshot);
        }

        /// <summary>Frees it.</summary>
        public void Dispose() => Handle.Dispose();
    }

    /// <summary>A copy of a <see cref="Ring"/> that its recorder's thread is making. Any thread may use it.</summary>
    public sealed class Snapshot : IDisposable
    {
        private readonly SnapshotHandle handle;

        internal Snapshot(IntPtr pointer) => handle = new SnapshotHandle(pointer);

        /// <summary>The replay, or null until it is ready. It never waits.</summary>
        public Replay Poll()
        {
            Check(retake_snapshot_poll(handle, out IntPtr replay));
            return replay == IntPtr.Zero ? null : new Replay(replay);
        }

        /// <summary>Waits for the replay. This is for a thread other than the game's, such as one that saves it.</summary>
        public Replay Wait()
        {
            Check(retake_snapshot_wait(handle, out IntPtr replay));
            return new Replay(replay);
        }

        /// <summary>Frees it.</summary>
        public void Dispose() => handle.Dispose();
    }
}
