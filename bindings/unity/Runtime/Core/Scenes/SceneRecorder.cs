using System;
using System.Collections.Generic;

namespace Retake.Scenes
{
    /// <summary>Records a scene by the game's clock, to a file, a ring or both.</summary>
    public sealed class SceneRecorder<T> : IDisposable where T : class
    {
        private readonly double tickRate;
        private readonly List<Recorder> recorders = new List<Recorder>();
        private double? start;
        private ulong nextTick;

        /// <summary>Makes a world of its own, which ends up to <paramref name="tickRate"/> ticks a second.</summary>
        public SceneRecorder(Schema schema, IScene<T> scene, IEnumerable<Track> tracks, double tickRate)
        {
            if (!(tickRate > 0 && tickRate <= 1e6))
            {
                throw new ArgumentOutOfRangeException(nameof(tickRate), tickRate, "must be above 0, and 1000000 at most");
            }
            this.tickRate = tickRate;
            Capture = new SceneCapture<T>(new World(schema), scene, tracks);
        }

        /// <summary>The objects that are recorded, and the world.</summary>
        public SceneCapture<T> Capture { get; }

        /// <summary>Takes over a recorder, which gets every tick from now on.</summary>
        public void Add(Recorder recorder) => recorders.Add(recorder);

        /// <summary>Records a tick if one is due at this time, in seconds. Call it once each frame.</summary>
        /// <remarks>A failure is thrown once all else is recorded.</remarks>
        public void Update(double time)
        {
            start ??= time;
            double elapsed = time - start.Value, tick = Math.Round(elapsed * tickRate);
            if (!(tick >= nextTick))
            {
                return;
            }
            nextTick = (ulong)tick + 1;
            try
            {
                Capture.Capture();
            }
            finally
            {
                Each(Capture.World.EndTick((ulong)tick, elapsed), (recorder, frame) => recorder.Record(frame));
            }
        }

        /// <summary>Makes all that is recorded durable, as when the app is suspended. See <see cref="Recorder.Flush"/>.</summary>
        public void Flush(double timeout) => Each(timeout, (recorder, seconds) => recorder.Flush(seconds));

        /// <summary>Finishes each recorder. See <see cref="Recorder.Finish"/>.</summary>
        public void Finish(double timeout) => Each(timeout, (recorder, seconds) => recorder.Finish(seconds));

        /// <summary>Frees the recorders and the world.</summary>
        public void Dispose()
        {
            recorders.ForEach(recorder => recorder.Dispose());
            Capture.World.Dispose();
        }

        private void Each<TState>(TState state, Action<Recorder, TState> call, int index = 0)
        {
            if (index < recorders.Count)
            {
                // A full disk must not stop the ring.
                try
                {
                    call(recorders[index], state);
                }
                finally
                {
                    Each(state, call, index + 1);
                }
            }
        }
    }
}
