using System;
using System.Linq;
using System.Reflection;
using Retake.Interop;
using static Retake.Interop.Native;

namespace Retake
{
    /// <summary>A type's name and members, ready to become a native layout.</summary>
    internal sealed unsafe class RowDefinition
    {
        private readonly Type type;
        private readonly ReplicateAttribute options;

        public RowDefinition(Type type, Member[] members, int rowSize)
        {
            this.type = type;
            options = type.GetCustomAttribute<ReplicateAttribute>() ?? new ReplicateAttribute();
            Members = members;
            RowSize = rowSize;
        }

        public string Name => options.Name ?? type.Name;

        public Member[] Members { get; }

        public int RowSize { get; }

        /// <summary>An instance with the defaults that its attributes give.</summary>
        public object Defaults()
        {
            object defaults = Instance.Blank(type);
            Array.ForEach(Members, member => member.SetDefault(defaults));
            return defaults;
        }

        /// <summary>For a struct, which is its own row.</summary>
        public LayoutHandle Compile()
        {
            fixed (byte* defaults = &Instance.Data(Defaults()))
            {
                return Compile(defaults);
            }
        }

        public LayoutHandle Compile(void* defaults)
        {
            using var arena = new Arena();
            var definition = new retake_definition
            {
                size = (nuint)sizeof(retake_definition),
                name = arena.Text(Name),
                row_size = (nuint)RowSize,
                fields = arena.Array(Members.Select(member => member.Describe(arena)).ToArray()),
                field_count = (nuint)Members.Length,
                defaults = defaults,
                was = arena.Texts(options.Was),
                audience = (uint)options.Audience,
                version = options.Version,
            };
            Check(retake_layout_new(&definition, out IntPtr layout));
            return new LayoutHandle(layout);
        }
    }
}
