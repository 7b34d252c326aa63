using System;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Retake
{
    /// <summary>The fields of an object, or of a boxed struct, as bytes.</summary>
    /// <remarks>
    /// Reflection boxes every value that it reads, and IL2CPP cannot generate code. So a field's offset is
    /// found once, by setting it in a blank instance, and it is copied from there afterwards.
    /// </remarks>
    internal static unsafe class Instance
    {
        public static ref byte Data(object instance) => ref new Alias { Any = instance }.Raw.First;

        public static object Blank(Type type)
        {
            object blank = RuntimeHelpers.GetUninitializedObject(type);
            // No constructor has run, so no finalizer may.
            GC.SuppressFinalize(blank);
            return blank;
        }

        /// <summary>Where a field lies that holds no references.</summary>
        public static int OffsetOf(Type owner, FieldInfo field)
        {
            object blank = Blank(owner), marker = Blank(field.FieldType);
            Data(marker) = 1;
            field.SetValue(blank, marker);
            fixed (byte* start = &Data(blank))
            {
                int offset = 0;
                while (start[offset] == 0)
                {
                    offset++;
                }
                return offset;
            }
        }

        [StructLayout(LayoutKind.Explicit)]
        private struct Alias
        {
            [FieldOffset(0)] public object Any;
            [FieldOffset(0)] public Raw Raw;
        }

        private sealed class Raw
        {
            public byte First;
        }
    }
}
