using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

namespace Retake.Interop
{
    /// <summary>Holds what a struct of options points to, for the length of one call.</summary>
    internal sealed unsafe class Arena : IDisposable
    {
        private readonly List<Action> releases = new List<Action>();

        public byte* Text(string text)
        {
            var copy = new Utf8(text);
            releases.Add(copy.Dispose);
            return copy;
        }

        public byte** Texts(IEnumerable<string> texts)
        {
            IntPtr Copy(string text) => (IntPtr)Text(text ?? throw new ArgumentException("a name is null"));
            return (byte**)Array(texts?.Select(Copy).Append(IntPtr.Zero).ToArray());
        }

        public T* Array<T>(params T[] items) where T : unmanaged
        {
            if (items == null)
            {
                return null;
            }
            IntPtr copy = Marshal.AllocHGlobal(checked(items.Length * sizeof(T) + 1));
            releases.Add(() => Marshal.FreeHGlobal(copy));
            items.CopyTo(new Span<T>((T*)copy, items.Length));
            return (T*)copy;
        }

        public IntPtr Hold(SafeHandle handle)
        {
            if (handle == null)
            {
                return IntPtr.Zero;
            }
            bool held = false;
            handle.DangerousAddRef(ref held);
            releases.Add(handle.DangerousRelease);
            return handle.DangerousGetHandle();
        }

        public void Dispose()
        {
            releases.ForEach(release => release());
            releases.Clear();
        }
    }
}
