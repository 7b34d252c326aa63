using System;
using System.Buffers;

namespace Retake.Interop
{
    /// <summary>Zeroed items from the shared pool, so that a tick's buffers are no garbage.</summary>
    internal readonly struct Rented<T> : IDisposable where T : unmanaged
    {
        private readonly T[] array;
        private readonly int count;

        public Rented(int count)
        {
            this.count = count;
            array = ArrayPool<T>.Shared.Rent(count);
            Items.Clear();
        }

        public Span<T> Items => new Span<T>(array, 0, count);

        public void Dispose() => ArrayPool<T>.Shared.Return(array);
    }
}
