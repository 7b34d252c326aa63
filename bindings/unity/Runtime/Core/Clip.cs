using Retake.Interop;
using static Retake.Interop.Native;

namespace Retake
{
    /// <summary>Part of a replay, by default all of it. It keeps the ticks, ids and metadata, and the attachments that its filter allows.</summary>
    public sealed unsafe class Clip
    {
        private retake_clip bounds;
        private Filter kept;

        /// <summary>Starts at the last frame at or before so many seconds from the replay's first.</summary>
        public Clip From(double elapsed) => Start(RETAKE_BOUND_ELAPSED, elapsed);

        /// <summary>Starts at the last frame at or before a tick.</summary>
        public Clip FromTick(ulong tick) => Start(RETAKE_BOUND_TICK, tick);

        /// <summary>Starts so many seconds before the replay's end, or at its start if it is shorter.</summary>
        public Clip Last(double duration) => Start(RETAKE_BOUND_BEFORE_END, duration);

        /// <summary>Ends with the last frame at or before so many seconds from the replay's first.</summary>
        public Clip To(double elapsed) => End(RETAKE_BOUND_ELAPSED, elapsed);

        /// <summary>Ends with the last frame at or before a tick.</summary>
        public Clip ToTick(ulong tick) => End(RETAKE_BOUND_TICK, tick);

        /// <summary>Sets what is kept, such as one entity for a ghost.</summary>
        public Clip Filter(Filter filter)
        {
            kept = filter;
            return this;
        }

        /// <summary>Leaves out what is damaged, with a gap in its place. By default, that is an error.</summary>
        public Clip SkipDamage()
        {
            bounds.skip_damage = 1;
            return this;
        }

        internal static retake_clip* ToNative(Clip clip, Arena arena)
        {
            retake_clip native = clip?.bounds ?? default;
            native.size = (nuint)sizeof(retake_clip);
            native.filter = Retake.Filter.ToNative(clip?.kept, arena);
            return arena.Array(native);
        }

        private Clip Start(uint bound, double at)
        {
            (bounds.from_bound, bounds.from) = (bound, at);
            return this;
        }

        private Clip End(uint bound, double at)
        {
            (bounds.to_bound, bounds.to) = (bound, at);
            return this;
        }
    }
}
