using System;
using Retake.Interop;

namespace Retake.Scenes
{
    /// <summary>Copies one component between a world and the objects of a scene.</summary>
    public abstract class Track
    {
        private protected Track(Layout layout) => Layout = layout;

        /// <summary>The component.</summary>
        public Layout Layout { get; }

        /// <summary>A track of the <c>[Recorded]</c> fields of its targets.</summary>
        public static Track Of(ObjectLayout layout) => new Fields(layout);

        /// <summary>A track with code of its own.</summary>
        /// <remarks>
        /// Both functions are told whether the object's parent is recorded too. If it is not, a position
        /// belongs in the world's space.
        /// </remarks>
        public static Track Of<TTarget, TRow>(Layout<TRow> layout, Func<TTarget, bool, TRow> capture, Action<TTarget, bool, TRow> apply)
            where TTarget : class where TRow : unmanaged => new Rows<TTarget, TRow>(layout, capture, apply);

        internal abstract void Capture(World world, Roster roster);

        internal abstract void Apply(Playback playback, Roster roster);

        private sealed class Fields : Track
        {
            private readonly ObjectLayout layout;

            public Fields(ObjectLayout layout) : base(layout) => this.layout = layout;

            internal override void Capture(World world, Roster roster) => world.Set(layout, roster.Entities, roster.Targets);

            internal override void Apply(Playback playback, Roster roster) => playback.Sample(layout, roster.Entities, roster.Targets);
        }

        private sealed class Rows<TTarget, TRow> : Track where TTarget : class where TRow : unmanaged
        {
            private readonly Layout<TRow> layout;
            private readonly Func<TTarget, bool, TRow> capture;
            private readonly Action<TTarget, bool, TRow> apply;

            public Rows(Layout<TRow> layout, Func<TTarget, bool, TRow> capture, Action<TTarget, bool, TRow> apply) : base(layout) =>
                (this.layout, this.capture, this.apply) = (layout, capture, apply);

            internal override void Capture(World world, Roster roster)
            {
                using var rows = new Rented<TRow>(roster.Count);
                for (int i = 0; i < roster.Count; i++)
                {
                    rows.Items[i] = capture((TTarget)roster.Targets[i], roster.Attached[i]);
                }
                world.Set<TRow>(layout, roster.Entities, rows.Items);
            }

            internal override void Apply(Playback playback, Roster roster)
            {
                using var rows = new Rented<TRow>(roster.Count);
                using var found = new Rented<bool>(roster.Count);
                playback.Sample(layout, roster.Entities, rows.Items, found.Items);
                for (int i = 0; i < roster.Count; i++)
                {
                    if (found.Items[i])
                    {
                        apply((TTarget)roster.Targets[i], roster.Attached[i], rows.Items[i]);
                    }
                }
            }
        }
    }
}
