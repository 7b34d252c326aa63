using System;
using System.Text;

namespace Retake
{
    /// <summary>A string that a struct can hold in a row: up to 64 bytes of UTF-8, with no zero.</summary>
    public unsafe struct ShortText
    {
        internal const int Capacity = 64;

        private fixed byte bytes[Capacity];

        /// <summary>Copies a string. One that does not fit is refused, not cut.</summary>
        public ShortText(string text)
        {
            this = default;
            if (Encoding.UTF8.GetByteCount(text) > Capacity || text.IndexOf('\0') >= 0)
            {
                throw new ArgumentException($"a ShortText holds up to {Capacity} bytes, and no zero", nameof(text));
            }
            fixed (byte* start = bytes)
            {
                Encoding.UTF8.GetBytes(text, new Span<byte>(start, Capacity));
            }
        }

        /// <summary>The string.</summary>
        public override string ToString()
        {
            fixed (byte* start = bytes)
            {
                int end = new ReadOnlySpan<byte>(start, Capacity).IndexOf((byte)0);
                return Encoding.UTF8.GetString(start, end < 0 ? Capacity : end);
            }
        }
    }
}
