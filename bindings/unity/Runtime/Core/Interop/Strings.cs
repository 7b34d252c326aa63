using System;
using System.Collections.Generic;
using System.Text;

namespace Retake.Interop
{
    /// <summary>Makes strings of the library's text, and no garbage for text that it has seen.</summary>
    internal sealed unsafe class Strings
    {
        private const int Kept = 4096;

        private readonly Dictionary<ulong, string> byHash = new Dictionary<ulong, string>();
        private char[] scratch = new char[64];

        /// <summary>For templates, keys and the names of events, of which a game has few.</summary>
        public string Name(retake_text text)
        {
            if (text.data == null)
            {
                return null;
            }
            // FNV-1a. Names that collide only take each other's place.
            ulong hash = 14695981039346656037;
            for (nuint i = 0; i < text.length; i++)
            {
                hash = unchecked((hash ^ text.data[i]) * 1099511628211);
            }
            if (!byHash.TryGetValue(hash, out string known) && byHash.Count >= Kept)
            {
                byHash.Clear();
            }
            return byHash[hash] = Reuse(text, known);
        }

        /// <summary>Gives <paramref name="likely"/> itself if the text is the same.</summary>
        public string Reuse(retake_text text, string likely)
        {
            var bytes = new ReadOnlySpan<byte>(text.data, checked((int)text.length));
            if (scratch.Length < bytes.Length)
            {
                scratch = new char[Math.Max(bytes.Length, scratch.Length * 2)];
            }
            var chars = new ReadOnlySpan<char>(scratch, 0, Encoding.UTF8.GetChars(bytes, scratch));
            return likely != null && chars.SequenceEqual(likely.AsSpan()) ? likely : new string(chars);
        }
    }
}
