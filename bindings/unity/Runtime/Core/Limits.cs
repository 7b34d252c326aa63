using Retake.Interop;

namespace Retake
{
    /// <summary>Bounds on what a schema, a world or a file may hold. Zero leaves a bound at its default.</summary>
    public sealed unsafe class Limits
    {
        /// <summary>Live entities, and also remembered keys. The default is 4,194,304.</summary>
        public ulong Entities { get; set; }

        /// <summary>Events in one tick. The default is 1,048,576.</summary>
        public ulong Events { get; set; }

        /// <summary>Components, events, fields and variants in a schema, together. The default is 262,144.</summary>
        public ulong Fields { get; set; }

        /// <summary>Levels of nesting in a type. The default is 32.</summary>
        public ulong Depth { get; set; }

        /// <summary>Bytes in one component or event, where a number takes 8. The default is 64 MiB.</summary>
        public ulong ValueBytes { get; set; }

        /// <summary>Bytes in all of a world's components, and in one tick's events. The default is 2 GiB.</summary>
        public ulong WorldBytes { get; set; }

        /// <summary>Bytes in one record of a file. The default is 1 GiB.</summary>
        public ulong RecordBytes { get; set; }

        internal static retake_limits* ToNative(Limits limits, Arena arena) => limits == null ? null : arena.Array(new retake_limits
        {
            size = (nuint)sizeof(retake_limits),
            entities = checked((nuint)limits.Entities),
            events = checked((nuint)limits.Events),
            fields = checked((nuint)limits.Fields),
            depth = checked((nuint)limits.Depth),
            value_bytes = checked((nuint)limits.ValueBytes),
            world_bytes = checked((nuint)limits.WorldBytes),
            record_bytes = checked((nuint)limits.RecordBytes),
        });
    }
}
